// Keras 2's CuDNNLSTM and CuDNNGRU: an LSTM and a GRU whose weights are in the GPU library's layout.

import { transpose } from '../../../ops/layout.js';
import { reduceSum } from '../../../ops/reductions.js';
import { reshape } from '../../../ops/shape.js';
import type { Tensor } from '../../../values/tensor.js';
import type { StoredConfig } from '../../engine/config.js';
import { notInKeras3 } from '../not-in-keras3.js';
import type { CellValues, GatedCell, CellSettings } from './gated-cell.js';
import { GRU, GRUCell, type GRUConfig } from './gru.js';
import { LSTM, LSTMCell, type LSTMConfig } from './lstm.js';
import { Recurrent } from './recurrent.js';

/** A gate's block of columns holds, row by row, the elements of the usual block's transpose. */
function fromCudnn(kernel: Tensor, numGates: number): Tensor {
  const [rows, columns] = kernel.shape as number[];
  const units = columns / numGates;
  const blocks = transpose(reshape(kernel, [rows, numGates, units]), { perm: [1, 0, 2] });
  const turned = transpose(reshape(blocks, [numGates, units, rows]), { perm: [2, 0, 1] });
  return reshape(turned, [rows, columns]);
}

/** The bias then has a row for the input and one for the state. */
const usualLayout = ({ kernel, recurrentKernel, bias }: CellValues, numGates: number) => ({
  kernel: fromCudnn(kernel, numGates),
  recurrentKernel: fromCudnn(recurrentKernel, numGates),
  bias: reshape(bias!, [2, -1]),
});

class CudnnLstmCell extends LSTMCell {
  protected override get biasShape(): number[] {
    return [8 * this.width];
  }

  protected override readWeights(): CellValues {
    const values = usualLayout(super.readWeights(), 4);
    return { ...values, bias: reduceSum(values.bias, { axis: 0 }) };
  }
}

class CudnnGruCell extends GRUCell {
  protected override get biasShape(): number[] {
    return [6 * this.width];
  }

  protected override readWeights(): CellValues {
    return usualLayout(super.readWeights(), 3);
  }
}

/** A file has the weights under the layer itself, since Keras's has no cell. */
abstract class CudnnLayer<Config extends LSTMConfig | GRUConfig> extends Recurrent<Config> {
  /** @internal */
  protected holding<C extends GatedCell<CellSettings>>(cell: C): C {
    cell.holder = this;
    return cell;
  }

  /** Its settings as Keras 3 stores them. */
  override getConfig(): StoredConfig {
    throw notInKeras3(this, "has its weights in cuDNN's layout");
  }
}

/** Keras 2's LSTM for one make of GPU, for the files that have it. */
export class CuDNNLSTM extends CudnnLayer<LSTMConfig> {
  static override readonly className = 'CuDNNLSTM';
  static override readonly defaults = LSTM.defaults;
  readonly cell: LSTMCell = this.holding(this.addCell(CudnnLstmCell, 'lstm_cell'));
}

/** Keras 2's GRU for one make of GPU, for the files that have it. */
export class CuDNNGRU extends CudnnLayer<GRUConfig> {
  static override readonly className = 'CuDNNGRU';
  static override readonly defaults = GRU.defaults;
  readonly cell: GRUCell = this.holding(this.addCell(CudnnGruCell, 'gru_cell'));
}
