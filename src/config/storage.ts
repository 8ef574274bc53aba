export const storageSettings = {};
