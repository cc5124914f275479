<PAMDataset>
  <PAMRasterBand band="1">
    <Description>red</Description>
    <Metadata>
      <MDI key="STATISTICS_MAXIMUM">255</MDI>
      <MDI key="STATISTICS_MEAN">66.719250841751</MDI>
      <MDI key="STATISTICS_MINIMUM">21</MDI>
      <MDI key="STATISTICS_STDDEV">23.984080925118</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="2">
    <Description>green</Description>
    <Metadata>
      <MDI key="STATISTICS_MAXIMUM">255</MDI>
      <MDI key="STATISTICS_MEAN">66.734494949495</MDI>
      <MDI key="STATISTICS_MINIMUM">32</MDI>
      <MDI key="STATISTICS_STDDEV">16.706841337374</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="3">
    <Description>blue</Description>
    <Metadata>
      <MDI key="STATISTICS_MAXIMUM">255</MDI>
      <MDI key="STATISTICS_MEAN">80.759503367003</MDI>
      <MDI key="STATISTICS_MINIMUM">56</MDI>
      <MDI key="STATISTICS_STDDEV">14.981672240453</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
  <PAMRasterBand band="4">
    <Description>near infrared</Description>
  </PAMRasterBand>
  <PAMRasterBand band="5">
    <Description>SWIR 1</Description>
  </PAMRasterBand>
  <PAMRasterBand band="6">
    <Description>SWIR 2</Description>
  </PAMRasterBand>
</PAMDataset>
