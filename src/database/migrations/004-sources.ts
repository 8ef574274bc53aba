export const sources: string[] = [];
