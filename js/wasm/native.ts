// The WebAssembly module's interface. bindings/ says what each request and reply holds.

/** Where a reply starts in the module's memory. */
export type ReplyAddress = number;

interface Deletable {
  delete(): void;
}

export interface NativeGraph extends Deletable {
  address(): number;
  numOperations(): number;
  operationAt(id: number): NativeOperation;
  operationId(name: string): number;
  tensorNamed(name: string): ReplyAddress;
  addOperation(callSite: number): ReplyAddress;
  addConstant(name: string): ReplyAddress;
  newNameScope(name: string): string;
  setScope(prefix: string, device: string): void;
  graphDef(): ReplyAddress;
}

/** Owned by its graph. */
export interface NativeOperation {
  name(): string;
  type(): string;
  device(): string;
  numOutputs(): number;
  outputType(index: number): number;
  outputShape(index: number): ReplyAddress;
  refineShape(index: number): void;
  consumers(index: number): ReplyAddress;
  inputs(): ReplyAddress;
  controlInputs(): ReplyAddress;
  attr(name: string): ReplyAddress;
  nodeDef(): ReplyAddress;
}

export interface NativeCallee extends Deletable {
  body(): NativeGraph;
  describe(): ReplyAddress;
}

export interface NativeIndexedSlices extends Deletable {
  shape(): ReplyAddress;
  computeDense(): ReplyAddress;
  addDense(graph: NativeGraph): ReplyAddress;
}

export interface NativeSession extends Deletable {
  prepare(): NativePreparedRun;
}

export interface NativePreparedRun extends Deletable {
  run(): ReplyAddress;
  /** With `onGpu`, the run is that of a session on the GPU. */
  start(onGpu: boolean): NativePendingRun;
  survey(): ReplyAddress;
  lastPlacement(): ReplyAddress;
}

export interface NativePendingRun extends Deletable {
  resume(maxSteps: number): boolean;
  resumeWithoutWaiting(maxSteps: number): boolean;
  missing(): ReplyAddress;
  addHostCopy(index: number): number;
  takeResults(): ReplyAddress;
}

export interface NativeProfiler extends Deletable {
  report(): ReplyAddress;
}

export interface NativeBundleReader extends Deletable {
  entries(): ReplyAddress;
  shardSizes(): ReplyAddress;
  select(): void;
  leaveToCaller(): ReplyAddress;
  append(shard: number): void;
  finish(): ReplyAddress;
}

export interface NativeBundleWriter extends Deletable {
  add(): ReplyAddress;
  index(numShards: number): ReplyAddress;
}

/** The device, for bindings/gpu.cc. A refusal returns 0, with its reason as the request. */
export interface GpuHost {
  allocate(size: number, contents: number): number;
  release(memory: number): void;
  findShader(name: number, length: number): number;
  dispatch(
    shader: number,
    count: number,
    memories: number,
    parameters: number,
    numParameters: number,
    fault: number,
    faultLength: number,
  ): void;
  newRecording(): number;
  record(recording: number): void;
  finishRecording(recording: number, memories: number, inputs: number, outputs: number): boolean;
  replay(recording: number, memories: number, inputs: number, outputs: number): void;
  deleteRecording(recording: number): void;
}

export interface NativeIfBuilder extends Deletable {
  graph(branch: number): NativeGraph;
  finish(): ReplyAddress;
}

export interface NativeLoopBuilder extends NativeIfBuilder {
  addVariable(): ReplyAddress;
}

/** What the module calls. None of it may throw, since that would unwind C++ frames. */
export interface Host {
  changeCase?(text: number, length: number, upper: number, result: number, room: number): number;
  scriptOf?(codePoint: number): number;
  fail(code: number, message: number, length: number): void;
  /** For an allocation that has failed. Returns whether it freed anything. */
  makeRoom?(): boolean;
  decodeImage?(settings: number, file: number, size: number, dims: number): number;
  takePixels?(destination: number): void;
  gpu?: GpuHost;
  /** The core has taken the request buffer. */
  forgetRequest?: () => void;
  startWorker?(thread: number, run: number, abandon: number): void;
  runKernel?(context: number, reply: ReplyAddress): number;
  inferShapes?(context: number, reply: ReplyAddress): number;
  opGradient?(gradients: number, reply: ReplyAddress): number;
  runBackward?(gradients: number, reply: ReplyAddress): number;
  releaseBackward?(id: number): void;
  noteDensify?(unused: number, reply: ReplyAddress): number;
}

export interface Core {
  host: Host;
  isLite?: true;
  // Replaced whenever memory grows, so never kept across a call. With threads the memory is
  // shared, which most web APIs refuse: give them a `slice`.
  readonly HEAPU8: Uint8Array<ArrayBuffer>;
  readonly HEAPU32: Uint32Array<ArrayBuffer>;
  readonly HEAPF64: Float64Array<ArrayBuffer>;

  readonly Graph: {
    create(): NativeGraph;
    fromGraphDef(): NativeGraph;
    at(address: number): NativeGraph;
  };
  readonly Callee: {
    count(node: NativeOperation): number;
    copy(node: NativeOperation, index: number): NativeCallee;
  };
  readonly IndexedSlices: { create(): NativeIndexedSlices };
  readonly Session: {
    create(graph: NativeGraph, optimize: boolean, device: number): NativeSession;
  };
  readonly Profiler: { create(): NativeProfiler };
  readonly BundleReader: { create(): NativeBundleReader };
  readonly BundleWriter: { create(): NativeBundleWriter };
  ownElements(): number;

  importModelGraph(): NativeGraph;
  addFile(session: NativeSession): void;
  openCheckpoint(session: NativeSession): void;
  closeCheckpoint(session: NativeSession): ReplyAddress;
  variableOf(session: NativeSession, nodeId: number): ReplyAddress;
  isCustomOp(name: string): boolean;
  isPlainCall(node: NativeOperation): boolean;
  openCalls(graph: NativeGraph): NativeGraph;
  shareSession(session: NativeSession, copy: NativeGraph): NativeSession;

  readonly IfBuilder: { create(outer: NativeGraph): NativeIfBuilder };
  readonly LoopBuilder: { create(outer: NativeGraph): NativeLoopBuilder };

  replay(session: NativeSession, target: number, timeoutInMs: number): ReplyAddress;
  /** Not in the lite edition. */
  registeredGradients?(graph: NativeGraph): ReplyAddress;
  addSavedGradient(graph: NativeGraph): void;
  evaluate(graph: NativeGraph): ReplyAddress;
  keepProgramOrder(graph: NativeGraph): void;
  lastEffect(graph: NativeGraph): ReplyAddress;

  _tl_resize_request(words: number): number;

  _tl_use_threads(threads: number, maySleep: boolean, onDemand: boolean): void;
  _tl_running_workers(): number;

  _tl_allocate(): ReplyAddress;
  _tl_from_strings(): ReplyAddress;
  _tl_fill(scalar: number): ReplyAddress;
  _tl_cast(handle: number, dtype: number): ReplyAddress;
  _tl_elements(handle: number): number;
  _tl_strings(handle: number): ReplyAddress;
  _tl_release(handle: number): void;
  _tl_memory(): ReplyAddress;
  _tl_heap_bytes(): number;

  _tl_buffer_usage(): number;
  _tl_describe_storage(handle: number): number;
  _tl_locate_buffer(handle: number): number;
  _tl_new_buffer(dtype: number, size: number): number;
  _tl_adopt_text(strings: number, text: number, oldAddress: number): void;
  _tl_view_dims(): number;
  _tl_new_view(handle: number, dtype: number, rank: number, byteOffset: number): number;
  _tl_copy_handle(handle: number): number;

  _tl_reset_gpu(): void;
  _tl_is_on_gpu(handle: number): number;
  _tl_upload(handle: number): ReplyAddress;
  _tl_locate_on_gpu(handle: number): ReplyAddress;

  _tl_find_op(): ReplyAddress;
  _tl_list_ops(): ReplyAddress;
  _tl_op_traits(callSite: number): ReplyAddress;
  _tl_op_effects(): number;
  _tl_new_call_site(): number;
  _tl_release_call_site(callSite: number): void;
  _tl_compute(callSite: number): ReplyAddress;
  _tl_restart_random_ops(): void;

  _tl_capture(graph: number): ReplyAddress;
  _tl_describe_variable(handle: number): ReplyAddress;
  _tl_new_tape(isPersistent: boolean, graph: number): number;
  _tl_delete_tape(tape: number): void;
  _tl_set_recording(tape: number, isRecording: boolean): void;
  _tl_watch(tape: number): void;
  _tl_is_watched(): boolean;
  _tl_sum_gradients(graph: number): ReplyAddress;
  _tl_with_custom_gradient(graph: number, id: number): ReplyAddress;
  _tl_set_gradients(gradients: number): void;
  _tl_observe_densifying(): void;
  _tl_tape_gradients(tape: number): ReplyAddress;
  _tl_add_gradients(graph: number): ReplyAddress;

  _tl_register_op(hasShapeFunction: boolean, hasGradient: boolean): void;
  _tl_set_outputs(context: number): void;
  _tl_set_output_shapes(context: number): void;
}
