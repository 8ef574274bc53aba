export const settings: string[] = [];
