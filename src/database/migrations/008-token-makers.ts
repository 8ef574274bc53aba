export const tokenMakers: string[] = [];
