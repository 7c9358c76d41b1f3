add_unit_tests(host-price)
foreach(test test_price_rates test_price_table)
  target_compile_definitions(${test} PRIVATE BUNDLED_PRICES="${PROJECT_SOURCE_DIR}/conf/prices/prices.json")
endforeach()
