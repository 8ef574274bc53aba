import logo from '../logo.svg';
import { pathTo } from './route.js';

export function Brand() {
  return (
    <a className="brand" href={pathTo()}>
      <img src={logo} alt="" width={26} height={26} /> Shiponce
    </a>
  );
}
