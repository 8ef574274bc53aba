export const keptFiles: string[] = [];
