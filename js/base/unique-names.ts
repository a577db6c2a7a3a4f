// Tells apart things that ask for the same name.

/** Returns a function that gives names, like the one asked for, that are not yet taken. */
export function nameMaker(taken: Iterable<string>): (wanted: string) => string {
  const names = new Set(taken);
  return (wanted) => {
    let name = wanted;
    for (let count = 1; names.has(name); count++) name = `${wanted}_${count}`;
    names.add(name);
    return name;
  };
}

/** `name`, with what a node's name cannot hold replaced. */
export const asNodeName = (name: string) =>
  name.replace(/[^\w./-]/g, '_').replace(/^(?![A-Za-z0-9.])/, 'x');
