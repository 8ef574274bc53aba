/** What one check found. A warning or failure says what to do. A check may also fail by throwing. */
export interface Finding {
  status: 'ok' | 'skip' | 'warn' | 'fail';
  detail: string;
}

const finding =
  (status: Finding['status']) =>
  (detail: string): Finding => ({ status, detail });

export const ok = finding('ok');
export const skip = finding('skip');
export const warn = finding('warn');
export const fail = finding('fail');
