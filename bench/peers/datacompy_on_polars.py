"""Compares two files with datacompy on Polars, and prints the counts. It renders no report."""
import json
import sys

import polars
from datacompy.polars import PolarsCompare

workload = json.loads(sys.argv[1])


def read_table(path):
    if path.endswith(".parquet"):
        return polars.read_parquet(path)
    decimals = {name: polars.Decimal(18, 4) for name in workload["types"]}
    return polars.read_csv(path, infer_schema=False, schema_overrides=decimals)


compared = PolarsCompare(*map(read_table, workload["files"]), join_columns=workload["key"])
changed = len(compared.intersect_rows) - compared.count_matching_rows()
print(json.dumps({"missing": len(compared.df1_unq_rows), "unexpected": len(compared.df2_unq_rows), "changed": changed}))
