// Opens a page in Firefox. Playwright drives only its own patched build, so the page prints its result.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const PREFERENCES = {
  'browser.dom.window.dump.enabled': true,
  // It must reach nothing but the page.
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.healthreport.uploadEnabled': false,
};

/** Returns what consumer/report.mjs reports. */
export async function visitInFirefox(firefox, url) {
  const profile = mkdtempSync(join(tmpdir(), 'tensorloom-firefox-'));
  const lines = Object.entries(PREFERENCES).map(
    ([name, value]) => `user_pref("${name}", ${value});`,
  );
  writeFileSync(join(profile, 'user.js'), lines.join('\n'));
  const browser = spawn(firefox, ['--headless', '--no-remote', '--profile', profile, url], {
    env: { PATH: process.env.PATH, HOME: profile, MOZ_CRASHREPORTER_DISABLE: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
    // The program may be a script that starts the browser, so their whole group is stopped.
    detached: true,
  });
  const stop = () =>
    browser.exitCode ?? browser.signalCode ?? process.kill(-browser.pid, 'SIGKILL');
  const timer = setTimeout(stop, 120_000);
  const closed = once(browser, 'close');
  try {
    for await (const line of createInterface(browser.stdout)) {
      if (line.startsWith('Result: ')) return JSON.parse(line.slice('Result: '.length));
    }
    throw new Error(`${url} reported nothing`);
  } finally {
    clearTimeout(timer);
    stop();
    browser.stdout.resume();
    await closed;
    rmSync(profile, { recursive: true, maxRetries: 5 });
  }
}
