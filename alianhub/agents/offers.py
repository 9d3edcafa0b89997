"""Offering a proposal's page in the client's own window, and hearing back once."""

import hashlib
import hmac
import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import orjson
from sqlalchemy import update

from alianhub.access.actor import Actor
from alianhub.agents.connections import connection_of
from alianhub.agents.gate import take_turn
from alianhub.agents.proposals import brought_up_to_date, own_proposal, waiting_answer
from alianhub.agents.tool import Result, Tool
from alianhub.errors import Invalid
from alianhub.storage.proposals import proposals

LASTS = timedelta(hours=1)


def make_offer(agent: Actor, tool: Tool, raw: Mapping[str, Any], proposal_id: str) -> str:
    """The state that the client sends back. It holds no credential."""
    nonce = secrets.token_hex(8)
    agent.db.run(update(proposals).filter_by(id=proposal_id).values(offer_nonce=nonce))
    claims = f"{proposal_id}.{nonce}.{int((agent.now + LASTS).timestamp())}"
    return f"{claims}.{_signature(agent, tool, raw, claims)}"


def redeem_offer(agent: Actor, tool: Tool, raw: Mapping[str, Any], state: str) -> Result:
    """How the proposal stands now. What the client says of it decides nothing."""
    claims, _, signature = state.rpartition(".")
    if hmac.compare_digest(signature.encode(), _signature(agent, tool, raw, claims).encode()):
        proposal_id, nonce, ends = claims.split(".")
        agent = take_turn(agent)
        unused = update(proposals).filter_by(id=proposal_id, offer_nonce=nonce)
        if agent.now.timestamp() < int(ends) and agent.db.run(unused.values(offer_nonce=None)):
            why = own_proposal(agent, proposal_id).waits_because
            return brought_up_to_date(agent, waiting_answer(agent, proposal_id, why))
    raise Invalid("requestState has been used, has expired, or is not for this call.")


def _signature(agent: Actor, tool: Tool, raw: Mapping[str, Any], claims: str) -> str:
    arguments = hashlib.sha256(orjson.dumps(raw, option=orjson.OPT_SORT_KEYS)).hexdigest()
    signed = f"{agent.user_id} {connection_of(agent).id} {tool.name} {arguments} {claims}"
    return agent.install.sign("offer", signed.encode()).hex()
