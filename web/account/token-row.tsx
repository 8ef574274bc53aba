import type { NewToken, Revoked, Token } from '../../src/clients/sdk/index.js';
import { useSession } from '../session/session.js';
import { DialogButton } from '../ui/dialog-button.js';
import { Badge } from '../ui/notice.js';
import { When } from '../ui/when.js';

interface TokenRowProps {
  token: Token;
  /** All of the account's tokens. */
  byId: Map<string, Token>;
  onRotated(made: NewToken): void;
  onRevoked(others: Revoked | undefined): void;
}

export function TokenRow({ token, byId, onRotated, onRevoked }: TokenRowProps) {
  const { client, me } = useSession();
  const { id, name, project, createdAt, expiresAt, madeBy } = token;
  const maker = madeBy === 'admin' ? 'the admin token' : madeBy && byId.get(madeBy)?.name;
  return (
    <li>
      <div className="grow">
        <strong>{name}</strong>
        <p className="muted">
          {project ? `Only ${project}` : 'Whole account'} · created <When time={createdAt} />
          {maker && ` by ${maker}`}
          {expiresAt && (
            <>
              {Date.parse(expiresAt) < Date.now() ? ' · expired ' : ' · expires '}
              <When time={expiresAt} />
            </>
          )}
        </p>
      </div>
      {id === me.token.id && <Badge tone="good">In use here</Badge>}
      {(me.token.id === 'admin' || descends(id, me.token.id, byId)) && (
        <DialogButton
          label="Rotate"
          title={`Rotate ${name}?`}
          onSubmit={() => client.tokens.rotate(id).then(onRotated)}
        >
          <p>It gets a new secret, and the old one stops working at once. The tokens that it made keep working.</p>
        </DialogButton>
      )}
      <DialogButton
        label="Revoke"
        danger
        title={`Revoke ${name}?`}
        onSubmit={() => client.tokens.revoke(id).then(onRevoked)}
      >
        <p>
          Whatever uses it, or a token that it made in this account, loses access at once
          {descends(me.token.id, id, byId) && ', this browser included'}.
        </p>
      </DialogButton>
    </li>
  );
}

/** Whether a token is `ancestor`, or comes from it at any depth. */
function descends(id: string, ancestor: string, byId: Map<string, Token>): boolean {
  let at: string | null | undefined = id;
  while (at && at !== ancestor) at = byId.get(at)?.madeBy;
  return at === ancestor;
}
