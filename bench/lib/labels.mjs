// The names under which results hold the times that are not a peer's.

export const OURS = 'Tensorloom';

/** A plain memory copy. */
export const COPY = 'copy';
