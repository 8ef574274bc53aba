/** A time of the database's clock, by this process's own. */
export const localTime = (time: number, databaseNow: number) => Date.now() + time - databaseNow;
