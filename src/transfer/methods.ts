/** `auto` chooses by the data; with labelled target rows, that is `ac-bilstm`. */
export const METHODS = ['auto', 'ac-bilstm'] as const;
export type Method = (typeof METHODS)[number];
