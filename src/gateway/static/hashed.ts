/** Folders in which frameworks put only files whose names change with their content. */
const IMMUTABLE_FOLDER = /\/(_next\/static\/(?!development\/)|_astro\/|_app\/immutable\/|_nuxt\/(?!builds\/latest))/;
const CODE = /\.(m?js|css|wasm|woff2?)(\.map)?$/;
const MEDIA = /\.(avif|eot|gif|ico|jpe?g|json|mp[34]|otf|png|svg|ttf|webm|webp)$/;
const HEX_HASH = /[./_-](?=[a-f]*\d)(?=\d*[a-f])[a-f\d]{8,64}[.-]/;
/** Vite and Rollup add eight characters of base64url, and esbuild eight of base32. */
const SHORT_HASH = /[.-]([\w-]{8})(\.[a-z\d]+){1,2}$/;

const nameOf = (path: string) => path.slice(path.lastIndexOf('/'));
const isPage = (path: string) => /\.html?$/i.test(path);

function hasRandomSuffix(path: string): boolean {
  const suffix = SHORT_HASH.exec(nameOf(path))?.[1] ?? '';
  // Words, dates and numbered words are what people write.
  return /[A-Z].*[A-Z].*[A-Z]|\d.*[A-Z]|[a-z].*[A-Z].*\d/.test(suffix) && !/^[A-Z]+[_-]?\d*$/.test(suffix);
}

/** Whether browsers may keep the file for good. A wrong yes hides an edit from visitors, so this errs towards no. */
export function isImmutable(path: string): boolean {
  if (isPage(path)) return false;
  if (IMMUTABLE_FOLDER.test(path)) return true;
  return CODE.test(path) && (HEX_HASH.test(nameOf(path)) || (path.includes('/assets/') && hasRandomSuffix(path)));
}

/** Whether an open tab may still ask for the file after a republish. A wrong no breaks it, so for code this errs towards yes. */
export function isHashed(path: string): boolean {
  if (isPage(path)) return false;
  const name = nameOf(path);
  if (IMMUTABLE_FOLDER.test(path)) return true;
  if (!CODE.test(name) && !MEDIA.test(name)) return false;
  if (HEX_HASH.test(name) || hasRandomSuffix(path)) return true;
  const suffix = SHORT_HASH.exec(name)?.[1];
  if (suffix && path.includes('/assets/') && (CODE.test(name) || /.[A-Z]|\d[a-z]/.test(suffix))) return true;
  return CODE.test(name) && (/.[A-Z\d]/.test(suffix ?? '') || /[.-](?=[a-z]*\d)[a-z\d]{6,32}\./i.test(name));
}
