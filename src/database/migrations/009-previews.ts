export const previews: string[] = [];
