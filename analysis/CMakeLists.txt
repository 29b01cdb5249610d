kernelproof_layer(analysis UNTIMED FOLDERS compare export parity report softmax summary verify
  USES kernelproof_trace OpenSSL::Crypto ZLIB::ZLIB)
