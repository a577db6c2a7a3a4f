// A drawing or a picture, beside how it is resized and scaled.

import { Select, TextInput } from '../../shared/controls.js';
import { Canvas } from '../values/picture.js';
import { DrawingPad } from './drawing-pad.js';
import { scalingsOf, type Feed, type PictureSettings, type Port } from './feed.js';

const FITS = { stretch: 'Stretch', crop: 'Crop the centre', pad: 'Pad with black' };
const METHODS = { bilinear: 'Bilinear', area: 'Area', nearest: 'Nearest', bicubic: 'Bicubic' };

interface PictureEditorProps {
  port: Port;
  feed: Feed;
  /** What the model gets. */
  preview?: ImageData;
  hasExampleStrokes: boolean;
  onChange(change: Partial<Feed>, runs: boolean): void;
}

export function PictureEditor({ port, feed, preview, ...props }: PictureEditorProps) {
  const { key, picture: form } = port;
  const { picture: settings, strokes } = feed;
  const isDrawing = feed.fill === 'drawing';
  const set = (change: Partial<PictureSettings>) =>
    props.onChange({ picture: { ...settings, ...change } }, change.size === undefined);
  const seen = preview && <Canvas label={`What ${key} gets`} image={preview} />;

  return (
    <div class="picture-editor">
      {isDrawing ? (
        <DrawingPad
          label={`Drawing pad of ${key}`}
          strokes={strokes}
          isExample={props.hasExampleStrokes}
          onChange={(drawn) => props.onChange({ strokes: drawn }, true)}
        />
      ) : (
        <div class="preview">{seen}</div>
      )}
      <div class="picture-settings">
        {isDrawing && (
          <div class="row">
            <button
              type="button"
              class="grow"
              onClick={() => props.onChange({ strokes: [] }, false)}
            >
              Clear
            </button>
            {seen}
          </div>
        )}
        {!(form?.height && form.width) && (
          <TextInput
            class="mono"
            aria-label={`Size of ${key}`}
            placeholder="height, width"
            value={settings.size}
            onText={(size) => set({ size })}
          />
        )}
        {!isDrawing && (
          <>
            <Select
              label={`Fit of ${key}`}
              options={FITS}
              value={settings.fit}
              onChange={(fit) => set({ fit })}
            />
            <Select
              label={`Resizing of ${key}`}
              options={METHODS}
              value={settings.method}
              onChange={(method) => set({ method })}
            />
          </>
        )}
        <Select
          label={`Scaling of ${key}`}
          options={scalingsOf(port)}
          value={settings.scaling}
          onChange={(scaling) => set({ scaling })}
        />
        <label class="check">
          <input
            type="checkbox"
            checked={settings.isInverted}
            onChange={() => set({ isInverted: !settings.isInverted })}
          />
          Invert
        </label>
      </div>
    </div>
  );
}
