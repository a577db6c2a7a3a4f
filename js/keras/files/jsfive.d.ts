// What is used of jsfive. Its public classes give elements only as plain arrays, which is too slow
// for weights, so these are the objects behind them.
declare module 'jsfive' {
  /** As NumPy writes it, such as `<f4` or `S8`; or a kind with its details. */
  export type ElementType = string | [kind: string, padding: number, characterSet: number];

  /** The header of a group or a dataset. */
  export interface DataObjects {
    readonly is_dataset: boolean;
    readonly shape: number[];
    readonly dtype: ElementType;
    readonly filter_pipeline: Map<'filter_id', number>[] | null;
    /** An address, or for a soft link a path. */
    get_links(): Record<string, number | string>;
    get_attributes(): Record<string, unknown>;
    find_msg_type(type: number): Map<'offset_to_message', number>[];
    _attr_value(type: ElementType, file: ArrayBuffer, count: number, offset: number): unknown[];
    _get_data_message_properties(
      offset: number,
    ): [version: number, rank: number | undefined, layout: number, offset: number];
    _global_heaps: object;
  }

  export class File {
    constructor(bytes: ArrayBuffer);
    readonly _dataobjects: DataObjects;
  }

  export const Filters: Map<number, (chunk: ArrayBuffer, width: number) => ArrayBuffer>;
}
