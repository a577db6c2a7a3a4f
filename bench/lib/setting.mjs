// How this process or page runs every library. bench/engines/ sets it before anything loads.

/** `simd` is Tensorloom's kind of build, `simd` or `relaxed`; the peers choose their own. */
export const setting = globalThis.benchSetting ?? { engine: 'node', simd: 'simd', threads: 1 };

export const inBrowser = setting.engine === 'chromium';

export const build = setting.threads > 1 ? `${setting.simd}-threads` : setting.simd;
