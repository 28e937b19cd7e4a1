"""Who may use a run's server: people with passwords, and platforms with API keys. Only hashes are stored."""

import hashlib
import hmac
import re
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from speechplag.errors import InputError
from speechplag.run.store import Store

SESSION_SECONDS = 12 * 3600
SHORTEST_PASSWORD = 12
_NAME = re.compile(r"\w[\w .@'-]{0,63}")


class Role(StrEnum):
    RATER = "rater"
    SUPERVISOR = "supervisor"
    PLATFORM = "platform"


@dataclass(frozen=True, slots=True)
class Account:
    name: str
    role: Role
    active: bool = True

    @property
    def supervises(self) -> bool:
        return self.role is Role.SUPERVISOR


#: Whoever holds the link that `serve` prints.
OWNER = Account("owner", Role.SUPERVISOR)


def add(store: Store, name: str, role: Role, password: str | None = None) -> str:
    """Make an account and return its password or, for a platform, its key."""
    if not _NAME.fullmatch(name) or name != name.strip():
        raise InputError(f"{name!r} cannot be a name: use up to 64 letters, digits, spaces and . @ ' - _")
    with store.transaction() as db:
        if name.casefold() == OWNER.name or _find(store, name):
            raise InputError(f"the name {name!r} is taken; reset that account to give it a new secret")
        db.execute("INSERT INTO accounts (name, role) VALUES (?, ?)", (name, role))
        return reset(store, name, password)


def reset(store: Store, name: str, password: str | None = None) -> str:
    """Replace an account's password or key, sign it out everywhere, and return the new secret."""
    with store.transaction() as db:
        account = remove(store, name)
        db.execute("UPDATE accounts SET active = 1 WHERE name = ?", (name,))
        if account.role is Role.PLATFORM:
            if password is not None:
                raise InputError("a platform's key is always generated: leave out --ask")
            return _issue_token(store, "key", account, None)
        if password is None:
            password = "-".join(secrets.token_hex(3) for _ in range(4))
        if len(password) < SHORTEST_PASSWORD:
            raise InputError(f"a password needs at least {SHORTEST_PASSWORD} characters")
        salt = secrets.token_hex(16)
        stored = f"{salt}${_password_hash(password, salt)}"
        db.execute("UPDATE accounts SET password = ? WHERE name = ?", (stored, name))
        return password


def remove(store: Store, name: str) -> Account:
    """End an account's access. Its name stays taken, because decisions are recorded under it."""
    account = _find(store, name)
    if account is None:
        raise InputError(f"there is no account named {name!r}")
    with store.transaction() as db:
        db.execute("UPDATE accounts SET active = 0, password = NULL WHERE name = ?", (name,))
        db.execute("DELETE FROM tokens WHERE account = ?", (name,))
        release_claim(store, account)
    return account


def listed(store: Store) -> list[Account]:
    rows = store.db.execute("SELECT name, role, active FROM accounts ORDER BY name")
    return [Account(name, Role(role), bool(active)) for name, role, active in rows]


def with_password(store: Store, name: str, password: str) -> Account | None:
    stored = store.value("SELECT password FROM accounts WHERE name = ? AND active", name)
    # An unknown name costs the same time as a wrong password.
    salt, _, expected = (stored or "00$").partition("$")
    return _find(store, name) if hmac.compare_digest(_password_hash(password, salt), expected) else None


def with_token(store: Store, kind: Literal["session", "key"], token: str) -> Account | None:
    query = "SELECT account FROM tokens WHERE hash = ? AND kind = ? AND (expires IS NULL OR expires > ?)"
    name = store.value(query, _token_hash(token), kind, time.time())
    return OWNER if name == OWNER.name else _find(store, name)


def open_session(store: Store, account: Account) -> str:
    with store.transaction() as db:
        db.execute("DELETE FROM tokens WHERE expires < ?", (time.time(),))
        return _issue_token(store, "session", account, time.time() + SESSION_SECONDS)


def close_session(store: Store, account: Account, token: str) -> None:
    with store.transaction() as db:
        db.execute("DELETE FROM tokens WHERE hash = ?", (_token_hash(token),))
        release_claim(store, account)


def release_claim(store: Store, account: Account) -> None:
    """Let others have the response that this person has open."""
    store.db.execute("DELETE FROM claims WHERE account = ?", (account.name,))


def _find(store: Store, name: str | None) -> Account | None:
    row = store.execute("SELECT name, role, active FROM accounts WHERE name = ?", name).fetchone()
    return Account(row["name"], Role(row["role"]), bool(row["active"])) if row else None


def _issue_token(store: Store, kind: str, account: Account, expires: float | None) -> str:
    token = secrets.token_urlsafe(32)
    row = (_token_hash(token), kind, account.name, expires)
    store.db.execute("INSERT INTO tokens VALUES (?, ?, ?, ?)", row)
    return token


def _password_hash(password: str, salt: str) -> str:
    return hashlib.scrypt(password.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=5).hex()


def _token_hash(token: str) -> str:
    # A token has 256 random bits, so a fast hash protects it as well as a slow one.
    return hashlib.sha256(token.encode()).hexdigest()
