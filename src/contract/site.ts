/** Files that gateways serve, and how. */
export interface Site {
  /** The digest of a manifest among the account's sources. */
  files: string;
  /** The folder within it that is the site; '' for all of it. */
  root: string;
  /** Whether unknown page paths get `index.html`. Unset: they do unless the site has a `404.html`. */
  spa?: boolean;
}
