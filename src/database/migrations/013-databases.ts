export const databases: string[] = [];
