"""The Redis stream of post events, one event an entry, and the keys that go with it."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
import redis

from streamcb.errors import Backlogged, ConfigError, Unavailable
from streamcb.inbox.connection import redis_errors
from streamcb.position import START, Position
from streamcb.settings import Building

Entry = tuple[bytes, dict[bytes, bytes]]  # as Redis returns it: the id and the fields

_REPLICA_WAIT = 2_000  # milliseconds

# A full Redis would refuse the builder's writes too, and so could never drain.
_APPEND = """
local function info(section)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text or ''
end
local waiting = redis.call('XLEN', KEYS[1])
if waiting >= tonumber(redis.call('GET', KEYS[2]) or ARGV[1]) then return false end
local memory = info('memory')
local most = tonumber(memory:match('\\nmaxmemory:(%d+)') or 0)
local used = tonumber(memory:match('used_memory:(%d+)') or 0)
if waiting > 0 and most > 0 and used > 0.75 * most then return false end
local last
for i = 2, #ARGV do last = redis.call('XADD', KEYS[1], '*', 'event', ARGV[i]) end
return {last, info('replication'):find('state=online', 1, true) and 1 or 0}
"""

# Sizes are summed in the server, so that the text does not travel to the builder.
_CUT = """
local last, events, bytes = ARGV[1], 0, 0
repeat
  local page = redis.call('XRANGE', KEYS[1], '(' .. last, '+', 'COUNT', 32)
  for _, entry in ipairs(page) do
    last, events = entry[1], events + 1
    for _, field in ipairs(entry[2]) do bytes = bytes + #field end
    if events >= tonumber(ARGV[2]) or bytes >= tonumber(ARGV[3]) then return {last, 1} end
  end
until #page < 32
return {last, 0}
"""

# Only the first builder to pass a segment gets past the test, so totals never count it twice.
_ADVANCE = """
if redis.call('GET', KEYS[2]) ~= ARGV[1] then return 0 end
redis.call('XTRIM', KEYS[1], 'MINID', ARGV[3])
redis.call('SET', KEYS[2], ARGV[2])
for name, amount in pairs(cjson.decode(ARGV[4])) do
  redis.call('HINCRBYFLOAT', KEYS[3], name, amount)
end
for i = 5, #ARGV, 2 do
  if ARGV[i + 1] == '' then redis.call('HDEL', KEYS[4], ARGV[i])
  else redis.call('HSET', KEYS[4], ARGV[i], ARGV[i + 1]) end
end
return 1
"""

# A new Redis must number its entries past the end of the store's chain, even if its clock is
# behind the old one's, and even if some are waiting already.
_BIND = """
if redis.call('EXISTS', KEYS[2]) == 0 then
  if ARGV[2] ~= '0-0' then
    local early = #redis.call('XRANGE', KEYS[1], '-', ARGV[2], 'COUNT', 1) > 0
    if early or redis.call('XLEN', KEYS[1]) == 0 then
      local waiting = redis.call('XRANGE', KEYS[1], '-', '+')
      redis.call('DEL', KEYS[1])
      redis.call('XADD', KEYS[1], 'MAXLEN', 0, ARGV[2], 'op', 'none')
      for _, entry in ipairs(waiting) do redis.call('XADD', KEYS[1], '*', unpack(entry[2])) end
    end
  end
  redis.call('MSET', KEYS[2], ARGV[2], KEYS[3], ARGV[1])
end
"""


class Range(NamedTuple):
    after: Position
    last: Position
    full: bool  # more may be waiting behind it


class Stream:
    def __init__(self, client: redis.Redis, prefix: str) -> None:
        self.redis: Any = client  # redis-py types each reply as possibly awaitable
        self.prefix = prefix
        self.name = self.key("posts")

    def key(self, name: str) -> str:
        return f"{self.prefix}:{name}"

    def _run(self, script: str, keys: Sequence[str], *args: str | bytes | int) -> Any:
        with redis_errors():
            return self.redis.eval(script, len(keys), *map(self.key, keys), *args)

    def append(self, events: Sequence[bytes]) -> Position:
        """Add one or more checked events, all or none. Returns the position of the last."""
        keys, limit = (self.name, self.key("limit")), Building().backlog_limit
        # One connection, since WAIT answers for the writes of its own.
        with redis_errors(), self.redis.client() as link:
            reply = link.eval(_APPEND, 2, *keys, limit, *events)
            if reply is None:
                raise Backlogged("the backlog is at its limit; send again in a moment")
            last, replicated = reply
            if replicated and not link.wait(1, _REPLICA_WAIT):
                raise Unavailable("no replica of Redis has confirmed the events; send them again")
        return Position.parse(last)

    @redis_errors()
    def set_limit(self, events: int) -> None:
        self.redis.set(self.key("limit"), events)

    @redis_errors()
    def backlog(self) -> tuple[int, Position | None]:
        """How many events wait to be counted, and the position of the oldest."""
        pipeline = self.redis.pipeline().xlen(self.name).xrange(self.name, count=1)
        size, first = pipeline.execute()
        return size, Position.parse(first[0][0]) if first else None

    def cut(self, after: Position, events: int, size: int) -> Range | None:
        """The next range of about this many events or bytes, whichever is less."""
        last, full = self._run(_CUT, ["posts"], str(after), events, size)
        return Range(after, end, bool(full)) if (end := Position.parse(last)) > after else None

    def reaches_past(self, position: Position) -> bool:
        return self.cut(position, 1, 1) is not None

    @redis_errors()
    def read(self, after: Position, last: Position) -> list[Entry] | None:
        """A whole range, or None if the stream no longer holds it whole."""
        pipeline = self.redis.pipeline().get(self.key("trimmed"))
        trimmed, entries = pipeline.xrange(self.name, f"({after}", str(last)).execute()
        # A segment that claimed to reach further would have later events trimmed unread.
        whole = entries and Position.parse(entries[-1][0]) == last
        return entries if whole and trimmed and Position.parse(trimmed) <= after else None

    @redis_errors()
    def trimmed(self, site: str) -> Position | None:
        """Where the stream starts, or None if no builder has used it yet."""
        trimmed, owner = self.redis.mget(self.key("trimmed"), self.key("site"))
        if owner and owner.decode() != site:
            raise ConfigError(
                f"another store already uses the prefix {self.prefix!r} in this Redis; "
                "check --data, or choose another --prefix"
            )
        return Position.parse(trimmed) if trimmed else None

    @redis_errors()
    def rewrite_log(self, erased: Position) -> None:
        """Have Redis rewrite its append-only log, unless that has been done since `erased`."""
        key = self.key("rewritten")
        if self.redis.get(key) == str(erased).encode():
            return
        if self._log_at_rest().get("aof_enabled"):  # a rewrite under way may have begun too early
            self.redis.bgrewriteaof()
            if self._log_at_rest().get("aof_last_bgrewrite_status") != "ok":
                raise Unavailable("Redis could not rewrite its log; check its disk")
        self.redis.set(key, str(erased))

    def _log_at_rest(self) -> dict[str, Any]:
        while True:
            info: dict[str, Any] = self.redis.info("persistence")
            if not (info.get("aof_rewrite_in_progress") or info.get("aof_rewrite_scheduled")):
                return info
            time.sleep(0.05)

    def bind(self, site: str, head: Position = START) -> None:
        """Claim an unused stream for a store whose chain ends at `head`."""
        self._run(_BIND, ["posts", "trimmed", "site"], site, str(head))

    def advance(
        self,
        after: Position,
        last: Position,
        totals: Mapping[str, float],
        dead: Mapping[str, bytes],
    ) -> bool:
        """Drop a range that a durable segment holds, and record what it held, exactly once.

        An empty value in `dead` removes that dead letter.
        """
        kept_from = Position(last.ms, last.seq + 1)
        letters = [part for pair in dead.items() for part in pair]
        arguments = str(after), str(last), str(kept_from), msgspec.json.encode(dict(totals))
        return bool(
            self._run(_ADVANCE, ["posts", "trimmed", "totals", "dead"], *arguments, *letters)
        )
