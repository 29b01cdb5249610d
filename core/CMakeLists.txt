kernelproof_layer(core
  csv.cpp dtype.cpp files.cpp host_limits.cpp json.cpp json_scanner.cpp random.cpp sha256.cpp
  shared_library.cpp subprocess.cpp tensor.cpp text.cpp
  USES ZLIB::ZLIB OpenSSL::Crypto $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CMAKE_DL_LIBS})
