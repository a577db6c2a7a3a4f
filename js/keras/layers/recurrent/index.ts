export { Bidirectional, bidirectional, type BidirectionalConfig } from './bidirectional.js';
export type { RNNCell } from './cell.js';
export {
  ConvLSTM1D,
  convLstm1d,
  convLstm1d as convLSTM1D,
  ConvLSTM2D,
  convLstm2d,
  convLstm2d as convLSTM2D,
  ConvLSTM3D,
  convLstm3d,
  convLstm3d as convLSTM3D,
  type ConvLSTMConfig,
} from './conv-lstm.js';
export { CuDNNGRU, CuDNNLSTM } from './cudnn.js';
export { GRU, gru, GRUCell, gruCell, type GRUCellConfig, type GRUConfig } from './gru.js';
export { LSTM, lstm, LSTMCell, lstmCell, type LSTMCellConfig, type LSTMConfig } from './lstm.js';
export { RNN, rnn, type RNNConfig } from './rnn.js';
export {
  SimpleRNN,
  simpleRNN,
  simpleRNN as simpleRnn,
  SimpleRNNCell,
  simpleRNNCell,
  simpleRNNCell as simpleRnnCell,
  type SimpleRNNCellConfig,
  type SimpleRNNConfig,
} from './simple-rnn.js';
export { StackedRNNCells, stackedRNNCells, type StackedRNNCellsConfig } from './stacked-cells.js';
export {
  TimeDistributed,
  timeDistributed,
  type TimeDistributedConfig,
} from './time-distributed.js';
