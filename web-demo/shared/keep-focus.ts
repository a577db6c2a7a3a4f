// Keeps the keyboard's place when the control that has the focus is moved or taken away.

/** The focus returns to a control that moved, or else goes to the nearest element around it. */
export function keepFocus(root: HTMLElement): void {
  let path: HTMLElement[] = [];
  root.addEventListener('focusin', (event) => (path = event.composedPath() as HTMLElement[]));
  root.addEventListener('pointerdown', () => (path = []));
  new MutationObserver(() => {
    if (document.activeElement !== document.body || !document.hasFocus()) return;
    const heir = path.find((element) => element.isConnected && element.checkVisibility?.());
    if (!heir || heir === root) return;
    if (heir.tabIndex < 0) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}
