/** Gives the next action the item that a file's name or an event's `meta` stands for. */
export const main = ({ path, meta }) => ({ item: Number.parseInt(path ?? meta, 10) });
