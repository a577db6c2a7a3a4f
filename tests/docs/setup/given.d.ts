// What the samples that are not run take as given.
declare const canvas: HTMLCanvasElement;
declare const video: HTMLVideoElement;
