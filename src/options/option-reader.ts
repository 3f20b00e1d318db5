/** To be deleted: use readExportSettings. */
export class OptionReader<Options extends object> {
  readonly options: Options;
  constructor(options: Options) {
    this.options = options;
  }
  refuseUnknown(): void {}
}
