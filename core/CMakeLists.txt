kernelproof_layer(core FOLDERS . system text vectors
  USES ZLIB::ZLIB OpenSSL::Crypto Threads::Threads
       $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CMAKE_DL_LIBS})
# Boost::headers would add a definition to the precompiled header, which other layers share.
target_include_directories(kernelproof_core SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
set_source_files_properties(statistics.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # It has Boost.
kernelproof_highway_sources(vectors/memory_loops.cpp)
kernelproof_untimed_highway_sources(vectors/conversions.cpp vectors/draws.cpp)
