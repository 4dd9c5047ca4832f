#include "command/facts.h"

#include <algorithm>

namespace respite::command {
namespace {

using enum Handling;

constexpr Fact reads(std::string_view name, Id id, int arity, KeyShape keys = KeyShape::kFirst) {
  return {name, id, kForward, arity, keys};
}
constexpr Fact writes(std::string_view name, Id id, int arity, KeyShape keys = KeyShape::kFirst) {
  return {name, id, kForward, arity, keys, true};
}
constexpr Fact pops(std::string_view name, Timeout timeout, ReplyNames reply = ReplyNames::kFirst) {
  return {.name = name, .handling = kBlocking, .reply = reply, .timeout = timeout};
}
constexpr Fact reads_streams(std::string_view name) {
  return {.name = name,
          .handling = kBlocking,
          .reply = ReplyNames::kStreams,
          .timeout = Timeout::kBlockOption,
          .parser = Parser::kStreams};
}
constexpr Fact with_names(Fact fact, RequestNames request, ReplyNames reply = ReplyNames::kNone) {
  fact.request = request;
  fact.reply = reply;
  return fact;
}
constexpr Fact never(std::string_view name) {
  return {.name = name, .handling = kRefused, .never_allowed = true};
}

constexpr Fact kFacts[] = {
    // The client's connection, and its view of the server.
    {"auth", Id::kAuth, kConnection, -2},
    {"hello", Id::kHello, kConnection, -1},
    {"select", Id::kSelect, kConnection, 2},
    {"reset", Id::kReset, kConnection, 1},
    {"quit", Id::kQuit, kConnection, -1},
    {"ping", Id::kPing, kConnection, -1},
    {"info", Id::kInfo, kConnection, -1},
    {"config|get", Id::kConfigGet, kConnection, -3},
    {"respite", Id::kRespite, kConnection, -2},
    {"post", Id::kHttp, kConnection, -1},
    {"host:", Id::kHttp, kConnection, -1},
    {"client|id", Id::kClientId, kConnection, 2},
    {"client|info", Id::kClientInfo, kConnection, 2},
    {"client|list", Id::kClientList, kConnection, -2},
    {"client|getname", Id::kClientGetName, kConnection, 2},
    {"client|setname", Id::kClientSetName, kConnection, 3},
    {"client|setinfo", Id::kClientSetInfo, kConnection, 4},
    with_names({"client|tracking", Id::kClientTracking, kConnection, -3}, RequestNames::kTrackingPrefix),
    with_names({"client|trackinginfo", Id::kClientTrackingInfo, kConnection, 2}, RequestNames::kNone,
               ReplyNames::kTrackingInfo),
    {"client|getredir", Id::kClientGetRedir, kConnection, 2},
    {"client|caching", Id::kClientCaching, kConnection, 3},
    {"cluster|info", Id::kClusterInfo, kConnection, 2},
    with_names({"cluster|keyslot", Id::kClusterKeySlot, kConnection, 3}, RequestNames::kFirst),
    {"cluster|myid", Id::kClusterMyId, kConnection, 2},
    {"cluster|nodes", Id::kClusterNodes, kConnection, 2},
    {"cluster|shards", Id::kClusterShards, kConnection, 2},
    {"cluster|slots", Id::kClusterSlots, kConnection, 2},
    {"readonly", Id::kReadOnly, kConnection, 1},
    {"readwrite", Id::kReadWrite, kConnection, 1},
    {"asking", Id::kAsking, kConnection, 1},

    // Without keys, and harmless.
    {"echo", Id::kOther, kForward, 2},
    {"role"},
    {"time"},
    {"lastsave"},
    {"lolwut"},
    {"acl|whoami"},
    {"module|list"},
    {"command"},
    {"command|count"},
    {"command|docs"},
    {"command|info"},
    {"command|list"},
    {"command|getkeys"},
    {"command|getkeysandflags"},

    {"multi", Id::kMulti, kTransaction, 1},
    {"exec", Id::kExec, kTransaction, 1},
    {"discard", Id::kDiscard, kTransaction, 1},
    {"watch", Id::kWatch, kTransaction, -2, KeyShape::kAll},
    {"unwatch", Id::kUnwatch, kTransaction, 1},

    {.name = "wait", .id = Id::kWait, .handling = kBlocking, .timeout = Timeout::kLastInMilliseconds},
    {.name = "waitaof", .id = Id::kWaitAof, .handling = kBlocking, .timeout = Timeout::kLastInMilliseconds},
    pops("blpop", Timeout::kLastInSeconds),
    pops("brpop", Timeout::kLastInSeconds),
    pops("bzpopmin", Timeout::kLastInSeconds),
    pops("bzpopmax", Timeout::kLastInSeconds),
    pops("blmpop", Timeout::kFirstInSeconds),
    pops("bzmpop", Timeout::kFirstInSeconds),
    pops("blmove", Timeout::kLastInSeconds, ReplyNames::kNone),
    pops("brpoplpush", Timeout::kLastInSeconds, ReplyNames::kNone),
    {.name = "lmpop", .reply = ReplyNames::kFirst},
    {.name = "zmpop", .reply = ReplyNames::kFirst},
    reads_streams("xread"),
    reads_streams("xreadgroup"),

    with_names({"keys", Id::kKeys, kScanning, 2}, RequestNames::kFirst, ReplyNames::kList),
    with_names({"scan", Id::kScan, kScanning, -2}, RequestNames::kScanPattern, ReplyNames::kScan),
    {"dbsize", Id::kDbSize, kScanning, 1},
    {"randomkey", Id::kRandomKey, kScanning, 1},
    {"flushdb", Id::kFlushDb, kScanning, -1},
    {"flushall", Id::kFlushAll, kScanning, -1},

    with_names({"subscribe", Id::kSubscribe, kSubscribe, -2}, RequestNames::kChannels),
    with_names({"unsubscribe", Id::kUnsubscribe, kSubscribe, -1}, RequestNames::kChannels),
    with_names({"psubscribe", Id::kPSubscribe, kSubscribe, -2}, RequestNames::kChannelPatterns),
    with_names({"punsubscribe", Id::kPUnsubscribe, kSubscribe, -1}, RequestNames::kChannelPatterns),
    with_names({"ssubscribe", Id::kSSubscribe, kSubscribe, -2}, RequestNames::kShardChannels),
    with_names({"sunsubscribe", Id::kSUnsubscribe, kSubscribe, -1}, RequestNames::kShardChannels),
    with_names({"publish", Id::kOther, kForward, 3}, RequestNames::kFirst),
    reads("spublish", Id::kSPublish, 3),
    with_names({"pubsub|channels"}, RequestNames::kListing, ReplyNames::kChannels),
    with_names({"pubsub|shardchannels"}, RequestNames::kListing, ReplyNames::kChannels),
    with_names({"pubsub|numsub"}, RequestNames::kChannels, ReplyNames::kCounts),
    with_names({"pubsub|shardnumsub"}, RequestNames::kShardChannels, ReplyNames::kCounts),
    {"pubsub|numpat"},

    {"eval", Id::kEval, kScript, -3, KeyShape::kAfterScript, true},
    {"evalsha", Id::kEvalSha, kScript, -3, KeyShape::kAfterScript, true},
    {"eval_ro", Id::kEvalRo, kScript, -3, KeyShape::kAfterScript},
    {"evalsha_ro", Id::kEvalShaRo, kScript, -3, KeyShape::kAfterScript},
    {"script|load", Id::kScriptLoad, kScript, 3},
    {"script|exists", Id::kScriptExists, kScript, -3},

    // A cache's commands are known from the start, so that its outage settings apply without Redis.
    reads("get", Id::kGet, 2),
    reads("mget", Id::kMGet, -2, KeyShape::kAll),
    writes("getex", Id::kGetEx, -2),
    writes("set", Id::kSet, -3),
    writes("setex", Id::kSetEx, 4),
    writes("psetex", Id::kPSetEx, 4),
    writes("setnx", Id::kSetNx, 3),
    writes("getset", Id::kGetSet, 3),
    writes("mset", Id::kMSet, -3, KeyShape::kPairs),
    writes("msetnx", Id::kOther, -3, KeyShape::kPairs),
    reads("hget", Id::kHGet, 3),
    reads("hmget", Id::kHMGet, -3),
    reads("hgetall", Id::kHGetAll, 2),
    writes("hset", Id::kHSet, -4),
    writes("hmset", Id::kOther, -4),
    writes("hsetnx", Id::kOther, 4),
    writes("hdel", Id::kOther, -3),
    writes("del", Id::kDel, -2, KeyShape::kAll),
    writes("unlink", Id::kUnlink, -2, KeyShape::kAll),
    writes("getdel", Id::kGetDel, 2),
    reads("exists", Id::kOther, -2, KeyShape::kAll),
    reads("touch", Id::kOther, -2, KeyShape::kAll),
    writes("rename", Id::kRename, 3, KeyShape::kAll),
    writes("renamenx", Id::kRenameNx, 3, KeyShape::kAll),
    writes("expire", Id::kExpire, -3),
    writes("pexpire", Id::kPExpire, -3),
    writes("expireat", Id::kExpireAt, -3),
    writes("pexpireat", Id::kPExpireAt, -3),
    writes("persist", Id::kPersist, 2),
    reads("ttl", Id::kTtl, 2),
    reads("pttl", Id::kPTtl, 2),
    reads("expiretime", Id::kExpireTime, 2),
    reads("pexpiretime", Id::kPExpireTime, 2),
    {"msetex", Id::kMSetEx},
    {"delex", Id::kDelEx},
    {"delifeq", Id::kDelIfEq},
    {"copy", Id::kCopy},
    {"move", Id::kMove},
    {"restore", Id::kRestore},

    // Their key specs are incomplete, or can be misled.
    {.name = "sort", .id = Id::kSort, .request = RequestNames::kSortPatterns, .parser = Parser::kSort},
    {.name = "sort_ro", .request = RequestNames::kSortPatterns, .parser = Parser::kSort},
    {.name = "georadius", .id = Id::kGeoRadius, .parser = Parser::kGeoRadius},
    {.name = "georadiusbymember", .parser = Parser::kGeoRadius},

    // These reach past the keys that they declare. Functions have server-wide names and get no prelude.
    {.name = "fcall", .id = Id::kFCall, .handling = kRefused, .writes = true},
    {"fcall_ro", Id::kOther, kRefused},
    {"migrate", Id::kOther, kRefused},
    {"swapdb", Id::kSwapDb, kRefused},

    // These would take over a connection that clients share, or change it for all of them.
    never("monitor"),
    never("sync"),
    never("psync"),
    never("replconf"),
    never("script|debug"),
    never("cluster|syncslots"),
    never("client|reply"),
    never("client|capa"),
    never("client|no-touch"),
    never("client|import-source"),
    // These would wait there behind the script that they are meant to stop.
    never("script|kill"),
    never("function|kill"),
};

}  // namespace

std::span<const Fact> facts() { return kFacts; }

const Fact* find_fact(std::string_view name) {
  const Fact* found = std::ranges::find(kFacts, name, &Fact::name);
  return found == std::end(kFacts) ? nullptr : found;
}

}  // namespace respite::command
