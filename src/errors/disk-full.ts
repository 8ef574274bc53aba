/** As the file system, SQLite and PostgreSQL each report it. */
const CODES: unknown[] = ['ENOSPC', 'EDQUOT', 'SQLITE_FULL', '53100'];

export const isDiskFull = (error: unknown) => error instanceof Error && 'code' in error && CODES.includes(error.code);
