// The page: a header, and the view that the URL's fragment names.

import { render } from 'preact';
import { useEffect, useState } from 'preact/hooks';

import { Explorer } from './explorer/explorer.js';
import { refuseStrayDrops } from './shared/files.js';
import { keepFocus } from './shared/keep-focus.js';
import { Playground } from './slices/playground.js';
import { Training } from './training/training.js';

const VIEWS = [
  { hash: '#explorer', title: 'Model explorer', short: 'Explore', View: Explorer },
  { hash: '#slices', title: 'Slice playground', short: 'Slice', View: Playground },
  { hash: '#training', title: 'Sparse training', short: 'Train', View: Training },
];

const namedView = () => VIEWS.find(({ hash }) => hash === location.hash) ?? VIEWS[0];

function App() {
  // The last is shown. The others stay mounted, so that they keep their state.
  const [visited, setVisited] = useState([namedView()]);
  const current = visited.at(-1)!;
  useEffect(() => {
    window.onhashchange = () =>
      setVisited((views) => [...views.filter((view) => view !== namedView()), namedView()]);
  }, []);
  useEffect(() => void (document.title = `${current.title} · Tensorloom`), [current]);

  return (
    <>
      <header class="masthead">
        <span class="brand">
          <img src="logo.svg" alt="" width={24} height={24} />
          <span>Tensorloom</span>
        </span>
        <nav aria-label="Views">
          {VIEWS.map(({ hash, title, short }) => (
            <a href={hash} aria-current={hash === current.hash ? 'page' : undefined}>
              <span class="wide-only">{title}</span>
              <span class="narrow-only">{short}</span>
            </a>
          ))}
        </nav>
        <p class="tagline">TensorFlow’s runtime, in this tab. Nothing is uploaded.</p>
      </header>
      {VIEWS.filter((view) => visited.includes(view)).map(({ hash, View }) => (
        <main key={hash} hidden={hash !== current.hash}>
          <View isShown={hash === current.hash} />
        </main>
      ))}
    </>
  );
}

keepFocus(document.body);
refuseStrayDrops();
render(<App />, document.body);
