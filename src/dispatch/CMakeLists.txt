respite_library(PUBLIC resp PRIVATE cache coalesce command config lifetime metrics naming net prefix upstream)
