kernelproof_layer(core
  dtype.cpp files.cpp host_limits.cpp json.cpp random.cpp sha256.cpp shared_library.cpp tensor.cpp
  text.cpp
  USES OpenSSL::Crypto $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${CMAKE_DL_LIBS})
