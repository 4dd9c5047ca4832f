respite_library(PUBLIC coalesce command config lifetime metrics mirror naming net prefix upstream)
