export const id = 709;
export const ids = [709];
export const modules = {

/***/ 70709:
/***/ ((__unused_webpack_module, __webpack_exports__, __webpack_require__) => {

__webpack_require__.r(__webpack_exports__);
/* harmony export */ __webpack_require__.d(__webpack_exports__, {
/* harmony export */   openParquetFile: () => (/* binding */ openParquetFile)
/* harmony export */ });
/* harmony import */ var _schema_config_source_js__WEBPACK_IMPORTED_MODULE_0__ = __webpack_require__(14529);
/* harmony import */ var _text_canonical_csv_js__WEBPACK_IMPORTED_MODULE_4__ = __webpack_require__(11228);
/* harmony import */ var _decoder_thread_js__WEBPACK_IMPORTED_MODULE_1__ = __webpack_require__(94371);
/* harmony import */ var _parquet_rows_js__WEBPACK_IMPORTED_MODULE_2__ = __webpack_require__(48919);
/* harmony import */ var _parquet_schema_js__WEBPACK_IMPORTED_MODULE_3__ = __webpack_require__(43185);





/** Decoding one cell takes about as long as comparing this many bytes of text. */
const TEXT_BYTES_PER_CELL = 8;
async function openParquetFile({ label, openRandomAccess }) {
    const file = await openRandomAccess();
    const slice = (start, end) => file.slice(start, end).buffer;
    const parquet = await (0,_parquet_schema_js__WEBPACK_IMPORTED_MODULE_3__/* .readParquetSchema */ .G)(label, { byteLength: file.size, slice });
    return {
        label,
        kind: 'parquet',
        features: _schema_config_source_js__WEBPACK_IMPORTED_MODULE_0__/* .SOURCE_FEATURES */ .cY.parquet,
        columns: parquet.columns.map(({ name, type, nativeType, isInteger, floatBits }) => ({
            name: name.trim(),
            type,
            nativeType,
            isInteger,
            floatBits,
        })),
        isHeaderGuessed: false,
        fileFormat: {},
        notes: [],
        minBytes: Math.max(file.size, TEXT_BYTES_PER_CELL * Number(parquet.metadata.num_rows) * parquet.columns.length),
        readRows: (mayUseThread) => {
            file.finishHash();
            const chunks = mayUseThread ? (0,_decoder_thread_js__WEBPACK_IMPORTED_MODULE_1__.decodeRowsInThread)(parquet, file) : (0,_parquet_rows_js__WEBPACK_IMPORTED_MODULE_2__/* .decodeRows */ .U)(parquet);
            return { delimiter: _text_canonical_csv_js__WEBPACK_IMPORTED_MODULE_4__/* .COMMA */ .KE, firstPosition: 1, chunks };
        },
    };
}


/***/ })

};
