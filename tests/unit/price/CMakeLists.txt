add_unit_tests(host-price)
target_compile_definitions(test_price_table PRIVATE BUNDLED_PRICES="${PROJECT_SOURCE_DIR}/conf/prices/prices.json")
