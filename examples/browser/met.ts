// The library as one file, which Export offers to pages that have no bundler.
export * from 'meta-evidential-transformer'
export * from 'meta-evidential-transformer/hub'
