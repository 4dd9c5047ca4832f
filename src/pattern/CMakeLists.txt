respite_library()
