export const notifications: string[] = [];
