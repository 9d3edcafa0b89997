from alianhub.storage.connections import connections
from alianhub.storage.install import hash_secret
from alianhub.storage.types import now
from tests.support.clients import field_value


def moment():
    """Now, as the Rewind form sends it for a person with no time zone."""
    return now().replace(tzinfo=None).isoformat()


def rewind_path(team, agent, since):
    [connection] = team.rows(connections, token_hash=hash_secret(agent.token))
    return f"/ai/rewind?agent={connection.id}&since={since}"


def rewind(person, path):
    """Preview, then press Rewind. Ends on the audit line of the rewind."""
    return person.post(path, digest=field_value(person.get(path), "digest") or "")
