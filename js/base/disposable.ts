// Defines `Symbol.dispose` where the engine lacks it, as the symbol that compilers lower `using` to.

(Symbol as { dispose?: symbol }).dispose ??= Symbol.for('Symbol.dispose');

export {};
