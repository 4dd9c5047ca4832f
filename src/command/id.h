#pragma once

#include <cstdint>

namespace respite::command {

// The commands that some part of Respite treats specially. Every other one is kOther.
enum class Id : uint8_t {
  kOther,
  // clang-format off

  // The connection. kHttp is "POST" or "Host:", which only a browser sends.
  kAuth, kHello, kSelect, kReset, kQuit, kPing, kInfo, kConfigGet, kRespite, kHttp,
  kClientId, kClientInfo, kClientList, kClientGetName, kClientSetName, kClientSetInfo,
  kClientTracking, kClientTrackingInfo, kClientGetRedir, kClientCaching,
  kClusterInfo, kClusterKeySlot, kClusterMyId, kClusterNodes, kClusterShards, kClusterSlots,
  kReadOnly, kReadWrite, kAsking,

  // Transactions, waiting and scanning.
  kMulti, kExec, kDiscard, kWatch, kUnwatch, kWait, kWaitAof,
  kKeys, kScan, kDbSize, kRandomKey, kFlushDb, kFlushAll, kSwapDb,

  // Channels.
  kSubscribe, kUnsubscribe, kPSubscribe, kPUnsubscribe, kSSubscribe, kSUnsubscribe, kSPublish,

  // Scripts.
  kEval, kEvalRo, kEvalSha, kEvalShaRo, kScriptLoad, kScriptExists, kFCall,

  // Strings and hashes.
  kGet, kGetEx, kMGet, kSet, kSetEx, kPSetEx, kSetNx, kMSet, kMSetEx, kGetSet,
  kHGet, kHMGet, kHGetAll, kHSet,

  // Keys and their lifetimes.
  kDel, kUnlink, kGetDel, kDelEx, kDelIfEq, kRename, kRenameNx, kCopy, kMove, kRestore,
  kExpire, kPExpire, kExpireAt, kPExpireAt, kPersist, kTtl, kPTtl, kExpireTime, kPExpireTime,
  kSort, kGeoRadius,
  // clang-format on
};

}  // namespace respite::command
