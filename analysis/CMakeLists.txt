kernelproof_layer(analysis UNTIMED FOLDERS compare export parity report summary
  USES kernelproof_trace OpenSSL::Crypto ZLIB::ZLIB)
kernelproof_folders(kernelproof_analysis verify softmax)
