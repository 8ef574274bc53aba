export const snapshots: string[] = [];
