/** EXDEV, as Node, Python, Go, Ruby and PHP word it. */
export const CROSS_DEVICE = /cross-device link/i;

export const CROSS_DEVICE_FIX =
  "A folder whose files are kept can be on another file system than the rest of the app's, and a file cannot be renamed " +
  'from one to the other. Write the file in the folder that it is for and rename it there, or copy it and delete the original.';

/** Whole lines of an app's output, with the cause and the fix after each that tells of such a rename. */
export function withCrossDeviceFix(lines: string): string {
  if (!CROSS_DEVICE.test(lines)) return lines;
  return lines.replace(/[^\n]+/g, (line) =>
    CROSS_DEVICE.test(line) ? `${line}\nShiponce: ${CROSS_DEVICE_FIX}` : line,
  );
}
