/** Files that gateways serve, and how. Which files are withheld is not stored: gateways judge that from the files. */
export interface Site extends Rules {
  /** The digest of a manifest among the account's sources. */
  files: string;
  /** The folder within it that is the site; '' for all of it. */
  root: string;
  /** Files and folders within `files` that belong to the app's other services, and are not served. */
  omit?: string[];
  /** Whether unknown page paths get `index.html`. Unset: they do unless the site has a `404.html`. */
  spa?: boolean;
  /** Patterns of files that are served though they look like server code, keys or databases. */
  publicFiles?: string[];
  /** Where the site is mounted, such as `/admin`. Header rules may name paths with or without it. Unset at `/`. */
  mount?: string;
  /** A prefix that the site was built for, such as `/my-repo`. Its files are served both with and without it. */
  base?: string;
}

/** A server's rules, or those of a site that come from outside its folder. */
export interface Rules {
  /** In the syntax of `_redirects`. */
  redirects?: string;
  /** In the syntax of `_headers`. Passwords in it are hashed. */
  headers?: string;
}
